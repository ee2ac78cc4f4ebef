version: 1
rules:
  - name: LicenceSeatsUsedUp
    match: 'all \d+ seats of (?<product>\w+) are taken'
    message: no licence seat is free for {product}
    retryable: true
    fault: infrastructure
    hint: Wait for a render to end, or ask for more seats of {product}.
