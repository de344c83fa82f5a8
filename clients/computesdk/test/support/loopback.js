import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Serves on a free loopback port until the test ends, and records each request.
 * answer gives { status, headers, body }; a body that is not a string is sent as JSON.
 */
export async function serve(t, answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming);
    const request = { method: incoming.method, path: incoming.url, headers: incoming.headers, raw, body: raw && JSON.parse(raw) };
    requests.push(request);
    const { status = 200, headers, body = {} } = await answer(request);
    response.writeHead(status, { 'Content-Type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, requests };
}
