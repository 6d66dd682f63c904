# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each series is well, then unwell for one sample, well again, and from the 21st minute unwell for good.
rule_files: [../examples/ibcm-alerts.yml]
tests:
  - input_series:
      - {series: 'ibcm_up{instance="0"}', values: 1x9 0 1x9 0x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmDown}
      - {eval_time: 20m, alertname: IbcmDown}
      - eval_time: 40m
        alertname: IbcmDown
        exp_alerts:
          - {exp_labels: {instance: "0", severity: critical}, exp_annotations: &IbcmDown {summary: "The module is not loaded, or its metrics are out of date."}}
  - input_series:
      - {series: 'ibcm_closed{instance="0"}', values: 0x9 1 0x9 1x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmClosed}
      - {eval_time: 20m, alertname: IbcmClosed}
      - eval_time: 40m
        alertname: IbcmClosed
        exp_alerts:
          - {exp_labels: {instance: "0", severity: critical}, exp_annotations: &IbcmClosed {summary: "Every connection request is dropped."}}
  - input_series:
      - {series: 'ibcm_blind{instance="0"}', values: 0x9 1 0x9 1x20}
      - {series: 'ibcm_devices_unhooked{instance="1"}', values: 0x9 2 0x9 2x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmBlind}
      - {eval_time: 20m, alertname: IbcmBlind}
      - eval_time: 40m
        alertname: IbcmBlind
        exp_alerts:
          - {exp_labels: {instance: "0", severity: critical}, exp_annotations: &IbcmBlind {summary: "Connections are not followed or guarded."}}
          - {exp_labels: {instance: "1", severity: critical}, exp_annotations: *IbcmBlind}
  - input_series:
      - {series: 'ibcm_config_drifted{instance="0"}', values: 0x9 1 0x9 1x20}
      - {series: 'ibcm_boot_file_bad{instance="1"}', values: 0x9 1 0x9 1x20}
      - {series: 'ibcm_bans_unsaved{instance="2"}', values: 0x9 3 0x9 3x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmDrifted}
      - {eval_time: 20m, alertname: IbcmDrifted}
      - eval_time: 40m
        alertname: IbcmDrifted
        exp_alerts:
          - {exp_labels: {instance: "0", severity: warning}, exp_annotations: &IbcmDrifted {summary: "The next boot would not bring the running rules and bans back from their files."}}
          - {exp_labels: {instance: "1", severity: warning}, exp_annotations: *IbcmDrifted}
          - {exp_labels: {instance: "2", severity: warning}, exp_annotations: *IbcmDrifted}
  - input_series:
      - {series: 'ibcm_listeners_exposed{instance="0"}', values: 0x9 1 0x9 1x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmListenerExposed}
      - {eval_time: 20m, alertname: IbcmListenerExposed}
      - eval_time: 40m
        alertname: IbcmListenerExposed
        exp_alerts:
          - {exp_labels: {instance: "0", severity: warning}, exp_annotations: &IbcmListenerExposed {summary: "No reject or drop covers a listener."}}
  - input_series:
      - {series: 'ibcm_flooded{instance="0"}', values: 0x9 1 0x9 1x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 10m, alertname: IbcmFlood}
      - {eval_time: 20m, alertname: IbcmFlood}
      - eval_time: 40m
        alertname: IbcmFlood
        exp_alerts:
          - {exp_labels: {instance: "0", severity: warning}, exp_annotations: {summary: "A limit is dropping management requests."}}
  - input_series:
      - {series: 'node_textfile_mtime_seconds{file="ibcm.prom"}', values: 0+60x20 1200x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 20m, alertname: IbcmDown}
      - eval_time: 40m
        alertname: IbcmDown
        exp_alerts:
          - {exp_labels: {file: ibcm.prom, severity: critical}, exp_annotations: *IbcmDown}
