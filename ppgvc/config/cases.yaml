# The packaged cases. Each one overrides the defaults in schema.py.

# The shipped networks and voices. recipe.yaml runs `distilled_net1`, `refined_net1`, `refined_adaptor`, `kathleen24`,
# `flemish24`, and `train_text` and `train_adaptor` of `base`. The other sections give the corpora of the carried-over
# weights, which took several runs with further overrides.
distilled_net1:
  net1: {file_delay_ms: 120}
  train1: &distillation
    data: datasets/net1
    init: &released_net1 datasets/release-0.1.0/net1.npz
    noise: datasets/noise
    teacher_weight: 16
    detail_weight: 1.5
    crop_seconds: 3
    learning_rate: 0.0012
    held_out: 0.005
    steps: 2950
refined_net1:
  net1: {file_delay_ms: 120}
  train1:
    <<: *distillation
    init: distilled_net1
    noise: datasets/noise-and-music
    teacher_net1: *released_net1
    teacher_weight: 8
    learning_rate: 0.0007
    steps: 2050
base:
  train1: {data: datasets/librispeech}
  train2: {data: datasets/clean, many_speakers: true, denoise_db: 50}
  train_pitch: {data: datasets/librispeech}
  train_adaptor: &adaptation
    data: datasets/adaptor
    net1: *released_net1
    noise: datasets/noise
    normalize_speakers: false
    held_out: 0.005
    steps: 2000
  train_text:
    data: datasets/slt-train
    net1: *released_net1
    sources: datasets/clean
    steps: 3000
    main_fraction: 0.5
    credits: CMU ARCTIC (Carnegie Mellon University) and LibriSpeech (CC BY 4.0)
refined_adaptor:
  train_adaptor:
    <<: *adaptation
    data: datasets/adaptor-refinement
    init: base
    noise: datasets/noise-and-music
    normalize_speakers: true
    learning_rate: 0.002
    steps: 3477
cloning_base:
  net2: {sample_rate: 16000}
  train2:
    data: datasets/cloning
    init: base
    many_speakers: true
    cloning_crops: 6
    batch_size: 3
    denoise_db: 50
    held_out: 0
    adversarial_from: 0
    adversarial_learning_rate: 0.001
    steps: 660
slt:
  train2: {data: datasets/arctic/slt}
bdl:
  train2: {data: datasets/arctic/bdl, denoise_db: 50, content_weight: 1}
kathleen24:
  net2: {sample_rate: 24000}
  train2: {data: datasets/kathleen, net1: *released_net1, sources: datasets/clean, steps: 300, denoise_db: 50}
flemish24:
  net2: {sample_rate: 24000}
  train2: {data: datasets/flemishguy, net1: *released_net1, sources: datasets/clean, steps: 300, denoise_db: 50}

# The system as first published: posteriors to log magnitude with an L2 loss, then Griffin-Lim from random phase.
classic:
  features: {hop_ms: 5}
  net2: {input: posteriors, synthesis: magnitude}
  convert: {griffin_lim: 60}

# Small networks on a bundled synthetic corpus, to demonstrate the commands. The output quality is low.
demo:
  net1: {width: 96, blocks: 4, code: 32}
  net2: {width: 96, blocks: 4}
  train1: {data: "{package}/demo/corpus", steps: 300, batch_size: 8, crop_seconds: 2}
  train2: {data: "{package}/demo/corpus/ljspeech", steps: 200, batch_size: 8, crop_seconds: 1, adversarial_from: 0.9}
  text: {width: 96, blocks: 2, encoder_blocks: 2}
  train_text: {data: "{package}/demo/corpus/ljspeech", steps: 200, batch_size: 8}
  convert: {data: "{package}/demo/clip.opus"}
