import { ReckonError } from './error.js'
import type { RequestOptions } from './world.js'

/** Starts the work, and returns what to call if the caller aborts. */
type Start<Value> = (resolve: (value: Value) => void, reject: (error: ReckonError) => void) => () => void

/** The promises that callers hold, so that leaving can reject them. */
export class Promises {
  private readonly rejecters = new Set<(error: ReckonError) => void>()
  private hasLeft = false

  get size(): number {
    return this.rejecters.size
  }

  create<Value>({ signal }: RequestOptions, start: Start<Value>): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      let withdraw: (() => void) | undefined
      const abort = (): void => {
        fail(new ReckonError('aborted', 'the request was aborted', { cause: signal?.reason }))
        withdraw?.()
      }
      const forget = (): void => {
        this.rejecters.delete(fail)
        signal?.removeEventListener('abort', abort)
      }
      const fail = (error: ReckonError): void => {
        forget()
        reject(error)
      }
      const succeed = (value: Value): void => {
        forget()
        resolve(value)
      }
      if (this.hasLeft) return fail(leftError())
      if (signal?.aborted) return abort()
      this.rejecters.add(fail)
      signal?.addEventListener('abort', abort)
      withdraw = start(succeed, fail)
    })
    // Most requests are never awaited, and leaving must not turn them into unhandled rejections.
    promise.catch(() => {})
    return promise
  }

  leave(): void {
    this.hasLeft = true
    for (const reject of this.rejecters) reject(leftError())
  }
}

function leftError(): ReckonError {
  return new ReckonError('left', 'this node left the room before the request settled')
}
