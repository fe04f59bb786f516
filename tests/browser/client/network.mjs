// A slow proxy between one visitor and a stack. The visitor's pages are loaded from it, and it
// notes their IDs so that it can find their logs.

import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const ROUTE = /\/api\/event-log\/events/;

/** Gives { url, posts, logs(), close() }, and the settings below for a test to change. */
export async function startNetwork(stack) {
  const ids = new Set();
  const network = {
    /** What a POST takes in each direction. */
    delayMs: 150,
    /** A path under which the site is served, and which the stack does not see. */
    prefix: "",
    /** The pages get the client of the last release. */
    releasedClient: false,
    /** Removes `hello` and `batch_id` from each body, to imitate the pool of the last release. */
    releasedPool: false,
    /**
     * Runs before a batch or hello is passed on. It may wait, or answer by itself. If it gives
     * true, the request never reaches the pool.
     */
    intercept: (/* response, body */) => false,
    /** Runs once the pool has answered. It may wait. If it gives true, the answer is dropped. */
    alter: (/* response, body, answer */) => false,
    /** Runs before a GET is passed on. It may wait. */
    beforeGet: () => {},
    /** The body of each request that the browser began to send to the route. */
    posts: [],
    batches: () => network.posts.filter(({ events }) => events),
    logs: () => Object.entries(stack.logs()).flatMap(([id, log]) => (ids.has(id) ? [log] : [])),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };

  async function relay(request, response) {
    const { method, headers, socket } = request;
    let url = request.url.replace(network.prefix, "");
    let bytes = await buffer(request);
    const body = method === "POST" && ROUTE.test(url) && JSON.parse(bytes);
    if (url === "/download")
      return response.writeHead(200, { "Content-Disposition": "attachment" }).end("A file");
    if (network.releasedClient) url = url.replace("usagelog-client", "released-client");
    if (body) network.posts.push(body);
    await (method === "POST" ? sleep(network.delayMs) : network.beforeGet());
    // A request that the browser cancelled during the delay never reaches the pool.
    if ((body && (await network.intercept(response, body))) || socket.destroyed) return;
    if (body && network.releasedPool) bytes = Buffer.from(JSON.stringify({ events: body.events }));
    headers["content-length"] &&= bytes.length;

    const upstream = forward(stack.url + url, { method, headers, agent: false }).end(bytes);
    const [answer] = await once(upstream, "response");
    const id = String(answer.headers["set-cookie"]).match(/usage_log=1\.(\w+)/)?.[1];
    if (id) ids.add(id);
    if (method === "POST") await sleep(network.delayMs);
    if (body && (await network.alter(response, body, answer))) return answer.resume();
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
