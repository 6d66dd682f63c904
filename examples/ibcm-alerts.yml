# Alerts for Prometheus, on what ibcm-metrics.timer writes. Name this file in rule_files.
groups:
  - name: ibcm
    rules:
      - alert: IbcmDown
        expr: ibcm_up == 0 or time() - node_textfile_mtime_seconds{file=~"(.*/)?ibcm[.]prom"} > 300
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The module is not loaded, or its metrics are out of date."}
      - alert: IbcmClosed
        expr: ibcm_closed == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Every connection request is dropped."}
      - alert: IbcmBlind
        expr: ibcm_blind == 1 or ibcm_devices_unhooked > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Connections are not followed or guarded."}
      - alert: IbcmDrifted
        expr: ibcm_config_drifted == 1 or ibcm_boot_file_bad == 1 or ibcm_bans_unsaved > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The next boot would not bring the running rules and bans back from their files."}
      - alert: IbcmListenerExposed
        expr: ibcm_listeners_exposed > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "No reject or drop covers a listener."}
      - alert: IbcmFlood
        expr: ibcm_flooded == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "A limit is dropping management requests."}
