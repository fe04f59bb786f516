// A slow network between one visitor and a stack. It is the visitor's origin, and knows their logs.

import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const DELAY_MS = 300;

/**
 * Gives { url, batches, logs(), close() }, and two hooks for a test to set. `intercept(response)`
 * gives true if it has answered a batch in the pool's place, and `alter(answer, response)` gives
 * true if the pool's answer is not to be passed on. Both may wait.
 */
export async function startNetwork(stack) {
  const ids = new Set();
  const network = {
    /** The number of events in each batch that the browser began to send. */
    batches: [],
    intercept: () => false,
    alter: () => false,
    logs: () => Object.entries(stack.logs()).flatMap(([id, log]) => (ids.has(id) ? [log] : [])),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };

  async function relay(request, response) {
    const { method, headers, url, socket } = request;
    const body = await buffer(request);
    const isBatch = method === "POST";
    if (isBatch) {
      network.batches.push(JSON.parse(body).events.length);
      await sleep(DELAY_MS);
      // A request that the browser gave up on its way never arrives.
      if ((await network.intercept(response)) || socket.destroyed) return;
    }
    const upstream = forward(stack.url + url, { method, headers, agent: false }).end(body);
    const [answer] = await once(upstream, "response");
    const id = answer.headers["set-cookie"]?.[0].match(/^usage_log=1\.(\w+)/)?.[1];
    if (id) ids.add(id);
    if (isBatch && (await network.alter(answer, response))) return answer.resume();
    delete answer.headers.connection;
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  }

  const server = createServer((request, response) =>
    relay(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  network.url = `http://127.0.0.1:${server.address().port}`;
  return network;
}
