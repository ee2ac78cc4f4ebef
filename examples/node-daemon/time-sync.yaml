apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 50-time-sync
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  config:
    ignition:
      version: 3.4.0
    storage:
      files:
        - path: /etc/chrony.conf
          mode: 0644
          contents:
            source: data:,pool%20time.example.com%20iburst%0A
    systemd:
      units:
        - name: log-clock.service
          enabled: true
          contents: |
            [Service]
            Type=oneshot
            ExecStart=/bin/date

            [Install]
            WantedBy=multi-user.target
