"""The constants that the run writes beside `webwitness_connections`. Each is empty where it does not apply."""

# Our proxy's URL, if it should be hidden from `urllib.request`.
HIDDEN_PROXY: str
# The purpose to report for a connection that a known HTTP library opens: "http" or "unknown".
HTTP_PURPOSE: str
# The run's CA certificate, in PEM, if the policy may require the proxy to intercept TLS.
AUTHORITY: str
