import type { Dismissal, RefusalCode } from '../../protocol/signaling.js'

/** What went wrong, for programs; the error's message says it for people. */
export type ErrorCode =
  | RefusalCode
  | 'invalid-argument'
  | 'limit-exceeded'
  | 'server-unreachable'
  | 'missing-dependency'
  | 'handler-threw'
  | 'other-world'
  | 'storage-failed'
  | 'left'
  | 'aborted'

/** Every error that the library throws, rejects with or reports. */
export class ReckonError extends Error {
  override readonly name: string = 'ReckonError'
  /** With the code `unauthorized`: the player was kicked, or has joined again from another node. */
  declare readonly detail?: Dismissal

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: { cause?: unknown; detail?: Dismissal },
  ) {
    super(message, options)
    if (options?.detail) this.detail = options.detail
  }
}

/** For the library's own invariants, so that a bug stops at its cause. Never for what a user or a peer passes. */
export function assert(condition: unknown, invariant: string): asserts condition {
  if (!condition) throw new Error(`reckon-mesh has a bug, please report it: expected that ${invariant}`)
}
