"""From a design to a published study. Each subpackage imports only from those below it in docs/architecture.md."""
