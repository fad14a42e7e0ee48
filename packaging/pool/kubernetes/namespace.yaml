apiVersion: v1
kind: Namespace
metadata:
  name: guestroom
  labels:
    # The lower levels forbid the two Unconfined profiles in hosts.yaml. No container is privileged.
    pod-security.kubernetes.io/enforce: privileged
