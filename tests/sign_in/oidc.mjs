// oidc-provider on loopback, with rotation and reuse detection. Prints its address, and then its events.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "read"],
  rotateRefreshToken: true,
  issueRefreshToken: () => true,
  expiresWithSession: () => false,
  ttl: { AccessToken: Number(process.argv[2]) },
  features: {
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "read" }) },
  },
});
for (const event of ["grant.success", "grant.error", "grant.revoked"]) {
  provider.on(event, (context) => console.log("event", event, context.oidc.params.grant_type));
}
const handle = provider.callback();
server.on("request", async (request, response) => {
  if (!request.url.startsWith("/look-up/")) return handle(request, response);
  const token = await provider.AccessToken.find(request.url.slice("/look-up/".length));
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ accountId: token?.accountId, exp: token?.exp }));
});
console.log("issuer", issuer);
