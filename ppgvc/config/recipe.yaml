# How the files in ppgvc/shipped are made. docs/recipe.md explains the entries, and cases.yaml has the training settings.

stages:
  - require:
      source: datasets/release-0.1.0
      home: the directory ppgvc/shipped of commit d582453
  - download: [whisper, train-clean-5, dev-clean, dev-other, test-other, slt]

  # The speech of the adaptor's first stage: LibriSpeech without labels, and Common Voice with model-made labels.
  - copy:
      source: datasets/librispeech/train-clean-5
      output: datasets/adaptor/train-clean-5
      exclude: &label_files ["*.phn", "*.TextGrid"]
  - copy: {source: datasets/librispeech/dev-clean, output: datasets/adaptor/dev-clean, exclude: *label_files}
  - copy: {source: datasets/librispeech/dev-other, output: datasets/adaptor/dev-other, exclude: *label_files}
  - common_voice:
      source: datasets/common-voice/en
      home: validated.tsv and clips/ of an English release from https://commonvoice.mozilla.org/datasets
      output: datasets/adaptor/common-voice
      max_speakers: 926
      max_clips_per_speaker: 10
  - align: datasets/adaptor/common-voice

  # The adaptor's noise, without the sounds that a person makes.
  - extract_noise:
      source: datasets/voicebank-demand
      home: clean_trainset_28spk_wav/ and noisy_trainset_28spk_wav/ from https://doi.org/10.7488/ds/2117
      output: datasets/noise/demand
      clean: clean_trainset_28spk_wav
      noisy: noisy_trainset_28spk_wav
      stride: 11
  - esc10:
      source: datasets/ESC-50
      home: meta/ and audio/ from https://github.com/karolpiczak/ESC-50
      output: datasets/noise/esc10
      exclude: [crying_baby, sneezing]

  - run: train-adaptor base

  # Net1's speech, which the teacher labels. Net1 takes the adaptor's noise too.
  - trim: {source: datasets/common-voice/en/clips, output: datasets/net1/common-voice, max_files: 16000}
  - trim:
      source: datasets/common-voice-languages
      home: clips of other languages from https://commonvoice.mozilla.org/datasets
      output: datasets/net1/languages
      max_files: 2900
  - trim:
      source: datasets/speechocean762/WAVE
      home: https://www.openslr.org/101
      output: datasets/net1/speechocean762
      max_files: 2700
  - trim: {source: datasets/voicebank-demand/clean_trainset_28spk_wav, output: datasets/net1/voicebank, max_files: 2900}
  - trim: {source: datasets/librispeech, output: datasets/net1/librispeech, max_files: 3400}
  - run: train1 distilled_net1
  - copy: {source: datasets/noise, output: datasets/noise-and-music/noise}
  - copy:
      source: datasets/music
      home: instrumental music, such as the soundtrack of https://supertuxkart.net
      output: datasets/noise-and-music/music
  - run: train1 refined_net1

  # The adaptor's second stage, with music.
  - copy:
      source: datasets/librispeech/train-clean-5
      output: datasets/adaptor-refinement/librispeech/train-clean-5
      exclude: *label_files
  - copy:
      source: datasets/librispeech/test-other
      output: datasets/adaptor-refinement/librispeech/test-other
      exclude: *label_files
  - common_voice:
      source: datasets/common-voice/en
      output: datasets/adaptor-refinement/common-voice
      max_speakers: 926
      max_clips_per_speaker: 50
  - align: datasets/adaptor-refinement/common-voice
  - run: train-adaptor refined_adaptor

  # The text encoder's speech. ARCTIC's sentences from b0440 on are kept for evaluation.
  - copy: {source: datasets/arctic/slt, output: datasets/slt-train, exclude: ["arctic_b04[4-9]*", "arctic_b05*"]}
  - copy: {source: datasets/librispeech/train-clean-5, output: datasets/clean/librispeech/train-clean-5}
  - copy: {source: datasets/librispeech/dev-clean, output: datasets/clean/librispeech/dev-clean}

  - run: train-text base

  # The 24 kHz voices. Kathleen reads ARCTIC's sentences, and those from a0574 to a0593 are kept for evaluation too.
  - copy:
      source: datasets/dataset-voice-kathleen
      home: https://github.com/rhasspy/dataset-voice-kathleen
      output: datasets/kathleen
      exclude: ["arctic_a057[4-9]*", "arctic_a05[89]*", "arctic_b04[4-9]*", "arctic_b05*"]
  - run: train2 kathleen24
  - copy:
      source: datasets/dataset-voice-flemishguy
      home: https://github.com/rhasspy/dataset-voice-flemishguy
      output: datasets/flemishguy
  - run: train2 flemish24

# Each `carried_over` or `replaces` value is the digest of the weights in commit d582453.
files:
  net1.npz:
    case: refined_net1
    replaces: 58565ea3149c4df5
    credits: >-
      Trained on LibriSpeech (CC BY 4.0; https://www.openslr.org/12), Mozilla Common Voice (CC0;
      https://commonvoice.mozilla.org), speechocean762 (Junbo Zhang and others; CC BY 4.0;
      https://www.openslr.org/101) and VoiceBank-DEMAND (CC BY 4.0; https://doi.org/10.7488/ds/2117), with noise from
      ESC-10 (Karol J. Piczak; CC BY; https://github.com/karolpiczak/ESC-50) and music from SuperTuxKart, HyperRogue and
      Endgame: Singularity (CC BY-SA; one piece is GPL).
  tracker.npz:
    carried_over: 1f163b7dac5e79a8
    credits: &librispeech_credits >-
      Trained on LibriSpeech (Vassil Panayotov, Guoguo Chen, Daniel Povey and Sanjeev Khudanpur; CC BY 4.0;
      https://www.openslr.org/12).
  base.npz: {carried_over: 123feb7120e61754, credits: *librispeech_credits}
  voices/slt.npz:
    carried_over: 4009bb3629a4d515
    description: A woman with an American accent, even and clear
    credits: >-
      Trained on speaker SLT of CMU ARCTIC (copyright 2003 Carnegie Mellon University;
      http://www.festvox.org/cmu_arctic/). Its speech is synthetic.
  voices/bdl.npz:
    carried_over: b5185a68c71141bc
    description: A man with an American accent, light and clear
    credits: >-
      Trained on speaker BDL of CMU ARCTIC (copyright 2003 Carnegie Mellon University;
      http://www.festvox.org/cmu_arctic/). Its speech is synthetic.
  voices/kathleen24.npz:
    case: kathleen24
    description: An older woman with an American accent and a low voice, at 24 kHz
    credits: >-
      Trained on Rhasspy's Kathleen set (CC0; https://github.com/rhasspy/dataset-voice-kathleen). Its speech is
      synthetic.
  voices/flemish24.npz:
    case: flemish24
    description: A man from Flanders, recorded in Dutch, at 24 kHz
    credits: >-
      Trained on Rhasspy's flemishguy set (CC0; https://github.com/rhasspy/dataset-voice-flemishguy). Its speech is
      synthetic.
  adaptor.npz:
    case: refined_adaptor
    credits: >-
      Trained on LibriSpeech (CC BY 4.0; https://www.openslr.org/12) and Mozilla Common Voice (CC0;
      https://commonvoice.mozilla.org), with noise from VoiceBank-DEMAND (https://doi.org/10.7488/ds/2117) and ESC-10
      (Karol J. Piczak; CC BY; https://github.com/karolpiczak/ESC-50), and music from SuperTuxKart, HyperRogue and
      Endgame: Singularity (CC BY-SA; one piece is GPL).
  text.npz: {case: base}
