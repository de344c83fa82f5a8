// A real OpenID provider on loopback. It takes its port and the one client's callback as arguments.
// Its own sign-in page loads a font from the internet, so a plain one stands in its place.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const [port, callback] = process.argv.slice(2);
const issuer = `http://localhost:${port}`;
const people = new Map();

const provider = new Provider(issuer, {
  clients: [{ client_id: 'autopilot', client_secret: 'a secret: with/odd+signs', redirect_uris: [callback] }],
  claims: { email: ['email', 'email_verified'], groups: ['groups'] },
  cookies: { keys: [randomUUID()] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, ...people.get(id) }) }),
  jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
  pkce: { required: () => true },
});

const page = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post">
  <label>Work email <input name="email"></label>
  <label>Groups <input name="groups"></label>
  <label><input type="checkbox" name="unverified"> Unverified</label>
  <button>Continue</button> <button name="deny" value="true">Deny</button>
</form>`;

async function interact(request, response) {
  if (request.method === 'GET') {
    response.writeHead(200, { 'Content-Type': 'text/html' }).end(page);
    return;
  }
  const form = new URLSearchParams(await text(request));
  if (form.has('deny')) {
    await provider.interactionFinished(request, response, { error: 'access_denied' });
    return;
  }

  const email = form.get('email');
  const accountId = `id-of-${email}`;
  people.set(accountId, { email, email_verified: !form.has('unverified'), groups: form.get('groups').split(' ').filter(Boolean) });
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serveProtocol = provider.callback();
createServer((request, response) => (request.url.startsWith('/interaction/') ? interact : serveProtocol)(request, response))
  .listen(Number(port), '127.0.0.1', () => console.log(`Listening on ${issuer}`));
