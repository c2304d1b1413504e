import {
  type ClientMessage,
  clientMessageSchema,
  MAX_FRAME_BYTES,
  type Refusal,
} from '../../protocol/signaling.js'
import { SIGNALING_VERSION } from '../../protocol/version.js'

const UNKNOWN_TYPE = `a message's "type" is unknown to this server: if the node is newer, update the server`

export type Parsed = { message: ClientMessage } | { refusal: Refusal; wasJoin: boolean }

/** A refusal names the field at fault but never quotes it, since it may be a secret. */
export function parseClientMessage(raw: unknown): Parsed {
  const { type, version, payload } = (raw ?? {}) as Record<string, unknown>
  const wasJoin = type === 'join'
  const refuse = (code: Refusal['code'], message: string): Parsed => ({ refusal: { code, message }, wasJoin })

  // Before the schema, which another version need not fit.
  if (wasJoin && typeof version === 'number' && version !== SIGNALING_VERSION) {
    const outdated = version < SIGNALING_VERSION ? 'reload the page or update the node' : 'update the server'
    const versions = `the node speaks signaling version ${version} and the server version ${SIGNALING_VERSION}`
    return refuse('version-mismatch', `${versions}: ${outdated}`)
  }
  if (type === 'relay' && payload instanceof Uint8Array && payload.length > MAX_FRAME_BYTES) {
    const message = `a frame of relayed packets may have ${MAX_FRAME_BYTES} bytes, got ${payload.length}`
    return refuse('message-too-large', message)
  }

  const result = clientMessageSchema.safeParse(raw)
  if (result.success) return { message: result.data }
  const [issue] = result.error.issues
  const field = issue?.path.join('.') || 'type'
  if (issue?.code === 'too_big' && (issue.origin === 'string' || issue.origin === 'array')) {
    return refuse('message-too-large', `"${field}" is too long: the limit is ${issue.maximum}`)
  }
  if (field === 'type' && typeof type === 'string') return refuse('bad-message', UNKNOWN_TYPE)
  return refuse('bad-message', `a message's "${field}" is missing or malformed`)
}
