// One request from a device, as the Control UI or a phone makes it. The argument is a JSON object.
import { createHash, createPrivateKey, createPublicKey, sign } from "node:crypto";

const ED25519 = Buffer.from("302e020100300506032b657004220420", "hex"); // how PKCS #8 starts such a key
const { port, headers, auth, client, role, scopes, method, params } = JSON.parse(process.argv[2]);
const socket = new WebSocket(`ws://127.0.0.1:${port}`, { headers });
const send = (id, name, values) => socket.send(JSON.stringify({ type: "req", id, method: name, params: values }));

function device({ nonce, ts }) {
  const seed = createHash("sha256").update(JSON.stringify([client, headers])).digest(); // the same device each time
  const key = createPrivateKey({ key: Buffer.concat([ED25519, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(key).export({ format: "jwk" }).x;
  const id = createHash("sha256").update(Buffer.from(publicKey, "base64url")).digest("hex");
  const claim = ["v2", id, client.id, client.mode, role, scopes.join(), ts, auth?.token ?? "", nonce].join("|");
  const signature = sign(null, Buffer.from(claim), key).toString("base64url");
  return { id, publicKey, signature, signedAt: ts, nonce };
}

socket.addEventListener("message", ({ data }) => {
  const frame = JSON.parse(data);
  if (frame.event === "connect.challenge") {
    const about = { client: { ...client, version: "1", platform: "linux" }, role, scopes, auth };
    send("connect", "connect", { minProtocol: 4, maxProtocol: 4, ...about, device: device(frame.payload) });
  } else if (frame.type === "res" && !frame.ok) {
    console.error(JSON.stringify(frame.error));
    process.exit(1);
  } else if (frame.id === "connect") send("request", method, params);
  else if (frame.id === "request") console.log(JSON.stringify(frame.payload));
});
// The host withdraws a turn whose client has gone, so this stays until its input ends.
process.stdin.on("end", () => process.exit()).resume();
