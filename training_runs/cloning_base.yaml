# Continues the unfinished base in cloning_base.npz, which has had 1,860 steps with dev-other and test-other too,
# then 1,500 on these corpora, and 1,584 with matched embeddings. Nothing in this directory is packaged.
#
#     ppgvc recipe training_runs/cloning_base.yaml

stages:
  - download: [train-clean-5, dev-clean]
  # VoiceBank's files are at the top, where their names give their speakers.
  - copy:
      source: datasets/voicebank-demand/clean_trainset_28spk_wav
      home: https://doi.org/10.7488/ds/2117
      output: datasets/cloning
      exclude: ["*_0[6-9]?.*", "*_[1-9]??.*"]
  # Twenty or ten utterances of each chapter balance the speakers.
  - copy:
      source: datasets/librispeech/train-clean-5
      output: datasets/cloning/train-clean-5
      exclude: ["*-00[2-9]?.*", "*-0[1-9]??.*", "*.phn"]
  - copy:
      source: datasets/librispeech/dev-clean
      output: datasets/cloning/dev-clean
      exclude: ["*-00[1-9]?.*", "*-0[1-9]??.*", "*.phn"]
  - run: train2 cloning_base --init training_runs/cloning_base.npz --steps 6000

files:
  net1.npz: {carried_over: 5bfad0402227501f}
  base.npz:
    case: cloning_base
    credits: >-
      Trained on LibriSpeech (CC BY 4.0; https://www.openslr.org/12) and VoiceBank (CC BY 4.0;
      https://doi.org/10.7488/ds/2117).
