import * as z from 'zod/mini'
import { playerIdSchema, roleSchema } from '../../protocol/players.js'
import type { Refusal } from '../../protocol/signaling.js'
import type { Admission, JoinRequest, Logger, SignalingOptions } from '../options.js'

const TIMEOUT_MS = 5000

const DENIED: Refusal = {
  code: 'unauthorized',
  message: 'the server did not authorize this node for this room: check the token',
}
/** Not a denial, so that a node already playing tries again when the hook's database is back. */
const FAILED: Refusal = {
  code: 'server-unavailable',
  message: "the server's authorize hook failed or took too long: try again",
}

/** Strict, so that a hook which returns some other object by mistake, such as `{ ok: false }`, admits nobody. */
const admissionSchema = z
  .strictObject({
    playerId: z.optional(playerIdSchema),
    role: z.optional(roleSchema),
    isHost: z.optional(z.boolean()),
  })
  .check(z.refine((admission) => Object.values(admission).some((value) => value !== undefined)))

/** Runs the user's hook. One that throws or hangs admits nobody. */
export async function askAuthorize(
  hook: NonNullable<SignalingOptions['authorize']>,
  request: Required<JoinRequest>,
  logger: Logger,
): Promise<Refusal | Admission> {
  let timer: NodeJS.Timeout | undefined
  const timeout = new Promise<typeof FAILED>((resolve) => {
    timer = setTimeout(resolve, TIMEOUT_MS, FAILED).unref()
  })
  try {
    const verdict = await Promise.race([hook(request), timeout])
    if (verdict === FAILED) return FAILED
    if (verdict === true) return {}
    const admission = admissionSchema.safeParse(verdict).data
    if (verdict && !admission)
      logger.warn(
        { room: request.room },
        'authorize returned neither a boolean nor { playerId, role, isHost }',
      )
    return admission ?? DENIED
  } catch (error) {
    logger.error({ room: request.room, ...withoutMessage(error) }, 'authorize hook threw')
    return FAILED
  } finally {
    clearTimeout(timer)
  }
}

/** A parser's message tends to quote its input, which here is a token. */
function withoutMessage(error: unknown): object {
  if (!(error instanceof Error)) return { error: typeof error }
  const frames = (error.stack ?? '').replace(error.message, '').split('\n').slice(1)
  return { error: error.name, stack: frames.map((frame) => frame.trim()) }
}
