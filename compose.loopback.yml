# For tests that need a loopback, Unix sockets, shared memory or terminals:
#   docker compose -f compose.yml -f compose.loopback.yml up
# Those take namespaces, which Docker's own profiles refuse. With the profiles off, more of the
# kernel is within a script's reach.
x-namespaces: &namespaces
  # Without the last, a script cannot be given a /proc of its own.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

services:
  app: *namespaces
  worker: *namespaces
