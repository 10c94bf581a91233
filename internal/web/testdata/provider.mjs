// Starts oidc-provider, a certified OpenID Connect provider, with its defaults and its own sign-in forms.
// Any password is right, the login is the e-mail address, and "lead@example.org" is in the group "perf".
import { argv, stdout } from "node:process";
import { pathToFileURL } from "node:url";

const [library, port, callback] = argv.slice(2);
const { default: Provider } = await import(pathToFileURL(library).href);

/** @param {unknown} _request @param {string} email */
function findAccount(_request, email) {
  const groups = email === "lead@example.org" ? ["perf"] : [];
  return { accountId: email, claims: () => ({ sub: email, email, email_verified: true, groups }) };
}

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "lab", client_secret: "hush", redirect_uris: [callback] }],
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  findAccount,
});
provider.listen(Number(port), "127.0.0.1", () => stdout.write("listening\n"));
