import type { HostedTurnOptions } from '../signaling/index.js'

const MAX_ANSWER_BYTES = 64 * 1024
const TWILIO_LONGEST_S = 24 * 3600
const CLOUDFLARE_LONGEST_S = 48 * 3600

/** With a user, the request is as Twilio wants it: basic authentication and a form. Without, as Cloudflare does. */
export function turnApi(url: string, token: string, user: string | undefined): HostedTurnOptions['issue'] {
  const { protocol, host, username } = URL.canParse(url)
    ? new URL(url)
    : { protocol: '', host: '', username: '' }
  if (!/^https?:$/.test(protocol) || username) {
    throw new Error(
      '--turn-api must be an https:// URL, with any account in --turn-api-user and --turn-api-token',
    )
  }
  // `fetch` would quote a token that is no header in its error, and so in the log.
  if (!/^[!-~]+$/.test(token))
    throw new Error('--turn-api needs a --turn-api-token, with no spaces or line breaks')

  return async ({ ttlMs, signal }) => {
    const ttl = Math.min(Math.ceil(ttlMs / 1000), user ? TWILIO_LONGEST_S : CLOUDFLARE_LONGEST_S)
    const request: RequestInit = user
      ? {
          headers: { Authorization: `Basic ${Buffer.from(`${user}:${token}`).toString('base64')}` },
          body: new URLSearchParams({ Ttl: String(ttl) }),
        }
      : {
          headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
          body: JSON.stringify({ ttl }),
        }
    const response = await fetch(url, { ...request, method: 'POST', redirect: 'error', signal }).catch(
      (error) => {
        throw new Error(
          `cannot reach ${host} (${error.cause?.code ?? error.cause?.message ?? error.message})`,
        )
      },
    )
    const text = await textOf(response)
    if (!response.ok)
      throw new Error(`${host} answered ${response.status}: check --turn-api and --turn-api-token`)
    try {
      const answer = JSON.parse(text)
      const grantedS = Number(answer.ttl) > 0 ? Number(answer.ttl) : ttl
      return {
        iceServers: [answer.iceServers ?? answer.ice_servers ?? answer].flat(),
        ttlMs: 1000 * grantedS,
      }
    } catch {
      throw new Error(`${host} did not answer with JSON: check --turn-api`)
    }
  }
}

async function textOf({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0)
  for await (const chunk of body ?? []) {
    bytes = Buffer.concat([bytes, chunk])
    if (bytes.length > MAX_ANSWER_BYTES)
      throw new Error(`the answer is over ${MAX_ANSWER_BYTES} bytes: check --turn-api`)
  }
  return bytes.toString()
}
