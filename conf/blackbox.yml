# The blackbox_exporter module that prometheus.yml uses. Add it to the exporter's own modules.
modules:
  # A preflight records nothing and meets no limit of the pool's. Only the pool gives this header.
  usagelog_route:
    prober: http
    http:
      method: OPTIONS
      follow_redirects: false
      preferred_ip_protocol: ip4
      fail_if_header_not_matches:
        - {header: Usage-Outcome, regexp: ^preflight$}
