# failform-workflow-runner examples/workflow-runner/mistyped-image.yaml --podman     (or --kubernetes)
StartAt: Greet
States:
  Greet:
    Type: Task
    Resource: docker://localhost:5000/hello-worl:latest
    Catch:
      - ErrorEquals: [ErrImagePull, ImagePullBackOff]
        Next: NoImage
    End: true
  NoImage:
    Type: Fail
    Error: GreetingFailed
    Cause: the greeter's image cannot be pulled
