# The blackbox_exporter module that prometheus.yml uses. Add it to the exporter's own modules.
modules:
  # The probe is a CORS preflight, which records nothing and counts against none of the pool's
  # limits. The header that it looks for proves that the pool answered, and not Flask.
  usagelog_route:
    prober: http
    http:
      method: OPTIONS
      follow_redirects: false
      preferred_ip_protocol: ip4
      fail_if_header_not_matches:
        - {header: Usage-Outcome, regexp: ^preflight$}
