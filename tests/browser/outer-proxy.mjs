// A second nginx in front of a stack, which does all the awkward things that a site's load balancer
// may do. It ends TLS, serves the site under /viz/ and strips that prefix, caches whatever it may,
// and forbids inline styles.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { freePort, waitUntil } from "./helpers.mjs";

const configuration = (port, upstream) => `
daemon off;
${process.getuid() === 0 ? "user root;" : ""}
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    ${["client_body", "fastcgi", "proxy", "scgi", "uwsgi"].map((kind) => `${kind}_temp_path temporary;`).join(" ")}
    proxy_cache_path cache keys_zone=site:1m;
    server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate site.pem;
        ssl_certificate_key site.key;
        add_header Content-Security-Policy "default-src 'self'" always;
        add_header X-Cache $upstream_cache_status always;
        location /viz/ {
            proxy_pass ${upstream}/;
            proxy_redirect off;
            proxy_cache site;
            proxy_cache_valid any 1h;
        }
    }
}`;

/** Gives the site's address, which ends in /viz/. The proxy stops when the test ends. */
export async function startOuterProxy(context, upstream) {
  const directory = mkdtempSync(path.join(tmpdir(), "usagelog-proxy-"));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=site";
  execFileSync("openssl", `${request} -out site.pem -keyout site.key`.split(" "), {
    cwd: directory,
    stdio: "ignore",
  });
  const port = await freePort();
  writeFileSync(path.join(directory, "nginx.conf"), configuration(port, upstream));
  const nginx = spawn("nginx", ["-p", directory, "-c", "nginx.conf"], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const closed = once(nginx, "close");
  context.after(async () => {
    nginx.kill();
    await closed;
    rmSync(directory, { recursive: true });
  });
  await waitUntil(() => existsSync(path.join(directory, "nginx.pid")), "the proxy");
  return `https://127.0.0.1:${port}/viz/`;
}
