# Add to .gitlab-ci.yml. It needs a runner that passes an NVIDIA GPU to its containers.
launch-overhead-gate:
  image: nvidia/cuda:13.0.1-devel-ubuntu24.04
  tags: [gpu]
  resource_group: gpu # one job at a time on the card
  timeout: 30 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq git make
  script:
    - make gate BASE="$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    paths: [results/gate/]
    reports:
      junit: results/gate/junit.xml
