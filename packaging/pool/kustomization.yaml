# A pool on Kubernetes 1.33 or later: kubectl apply -k packaging/pool
# docs/pool.md has the steps, and what was tested.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: guestroom
resources:
  - kubernetes/namespace.yaml
  - kubernetes/database.yaml
  - kubernetes/hosts.yaml
  - kubernetes/haproxy.yaml
configMapGenerator:
  - name: haproxy
    files: [haproxy.cfg, hosts-by-name.cfg]
secretGenerator:
  # It has DATABASE_PASSWORD and GUESTROOM_SECRET.
  - name: guestroom
    envs: [.env]
images:
  # Name the image that you built from the Dockerfile.
  - name: guestroom
    newName: registry.example.com/guestroom
