"""The Model Context Protocol, over HTTP and stdio. The official SDK's server would cost 45 MB."""
