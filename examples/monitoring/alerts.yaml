# Prometheus rules for a hub that is scraped as the job "atoll". docs/monitoring.md has the metrics.
groups:
- name: atoll
  rules:
  - alert: AtollDown
    expr: up{job="atoll"} == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.instance }} does not answer. Members keep what they have."
  - alert: AtollHasNoLeader
    expr: sum(atoll_leader) < 1
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: No replica runs the controllers, so nothing is delivered. See etcd's health and the logs.
  - alert: AtollStorageIsFull
    expr: max(atoll_storage_full) > 0
    labels: {severity: critical}
    annotations:
      summary: Writes are refused until objects are deleted, or the disk or etcd's quota grows.
  - alert: AtollRequestsFail
    expr: sum(rate(apiserver_request_total{job="atoll", code=~"5.."}[5m])) / sum(rate(apiserver_request_total{job="atoll"}[5m])) > 0.05
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: Over 5% of requests fail. See /readyz?verbose and the log.
  - alert: AtollRequestsAreSlow
    expr: histogram_quantile(0.99, sum by (le) (rate(apiserver_request_sli_duration_seconds_bucket{job="atoll", scope="resource", verb!~"WATCH|CONNECT"}[5m]))) > 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: One request in a hundred takes over a second, not counting tenants' webhooks.
  - alert: AtollControllerIsBehind
    expr: min_over_time(atoll_controller_waiting_keys[15m]) > 100
    labels: {severity: warning}
    annotations:
      summary: The controller "{{ $labels.controller }}" has had a queue for 15 minutes.
  - alert: AtollControllerPanics
    expr: increase(atoll_controller_runs_total{result="panic"}[15m]) > 0
    labels: {severity: warning}
    annotations:
      summary: The controller "{{ $labels.controller }}" has a bug. The log has the key and the stack.
  - alert: AtollDeliveryIsSlow
    expr: histogram_quantile(0.9, sum by (le) (rate(atoll_delivery_delay_seconds_bucket[15m]))) > 60
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: One change in ten takes over a minute to reach its member.
  - alert: AtollCopiesAreStuck
    expr: sum by (state) (atoll_copies{state=~"Refused|Conflict|Unknown"}) > 0
    for: 30m
    labels: {severity: info}
    annotations:
      summary: "{{ $value }} copies are {{ $labels.state }}. In their workspaces, atoll status says why."
  - alert: AtollMembersAreUnreachable
    expr: sum(atoll_members{state="unreachable"}) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} members are unreachable. In their workspaces, atoll cluster list says why."
  - alert: AtollCredentialsFail
    expr: sum by (state) (atoll_credentials{state=~"Failed|UpkeepFailing"}) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} credentials are {{ $labels.state }}. In their workspaces, atoll credentials list says why."
