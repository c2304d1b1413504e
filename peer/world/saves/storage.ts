// Keeps a room's save in a user's storage. It never writes over what it could not read, or what is newer.
import { ReckonError } from '../../api/error.js'
import type { RoomStorage } from '../../api/options.js'

type Maybe<Value> = Value | PromiseLike<Value>

export class Storage {
  /** What this node last read or wrote. */
  private known: string | null | undefined
  private isBusy = false
  private writes = 0
  /** An error is reported once, until a write succeeds. */
  private hasFailed = false
  private isUnreadable = false

  constructor(
    private readonly storage: RoomStorage,
    private readonly key: string,
    private readonly report: (error: ReckonError) => void,
  ) {}

  /** Calls back at once if the storage answers at once. */
  read(done: (text: string | undefined) => void): void {
    const finish = (text: string | null | undefined): void => {
      this.known = text
      done(text ?? undefined)
    }
    attempt(
      () => this.storage.getItem(this.key),
      finish,
      (cause) => {
        this.isUnreadable = true
        this.fail('read, so this node saves nothing in it', cause)
        done(undefined)
      },
    )
  }

  /** Another tab may have written meanwhile, and `mayReplace` says whether its save gives way. A leaver cannot wait to look. */
  write(text: string, mayReplace: (stored: string) => boolean, isLast: boolean): void {
    if (this.isUnreadable || (this.isBusy && !isLast)) return
    this.isBusy = true
    const fail = (cause: unknown): void => {
      this.isBusy = false
      this.fail('written, and keeps the save that it had', cause)
    }
    const turn = ++this.writes
    let hasLooked = false
    const put = (stored: string | null | undefined): void => {
      if (hasLooked || turn < this.writes) return
      hasLooked = true
      if (stored && stored !== this.known && !mayReplace(stored)) this.isBusy = false
      else
        attempt(
          () => this.storage.setItem(this.key, text),
          () => {
            this.known = text
            this.isBusy = this.hasFailed = false
          },
          fail,
        )
    }
    attempt(() => this.storage.getItem(this.key), put, fail)
    if (isLast) put(this.known)
  }

  private fail(what: string, cause: unknown): void {
    if (this.hasFailed) return
    this.hasFailed = true
    const reason = cause instanceof Error ? cause.message : 'see the cause'
    this.report(new ReckonError('storage-failed', `the storage could not be ${what}: ${reason}`, { cause }))
  }
}

function attempt<Value>(
  run: () => Maybe<Value>,
  done: (value: Value) => void,
  fail: (cause: unknown) => void,
): void {
  let result: Maybe<Value>
  try {
    result = run()
  } catch (cause) {
    fail(cause)
    return
  }
  if (typeof (result as PromiseLike<Value> | undefined)?.then === 'function')
    (result as PromiseLike<Value>).then(done, fail)
  else done(result as Value)
}
