# A workflow whose Task runs the device agent, whose connector fails. From the repository's root:
#   failform inbox &
#   failform-workflow-runner examples/all-the-way/workflow.yaml --allow-exec \
#     --report http://127.0.0.1:7400/v1/reports
StartAt: CertifyBoard
States:
  CertifyBoard:
    Type: Task
    Resource: exec://failform-device-agent run examples/device-agent/job.yaml --config examples/device-agent/agent.yaml
    Catch:
      - ErrorEquals: [States.ALL]
        Next: HoldRelease
    End: true
  HoldRelease:
    Type: Fail
    Error: ReleaseHeld
    Cause: the image was not certified on the board
