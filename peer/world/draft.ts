// A reducer may change the state that it is given. A draft lets it, by copying only the parts that it reaches.
import type { Json } from '../../protocol/json.js'

type Parts = Record<string | symbol, unknown>

export interface Draft {
  readonly base: Json
  /** One level deep. The parts that were read are drafts in their turn. */
  readonly copy: Parts
  /** Whether it, or any draft below it, was written to. */
  isChanged: boolean
}

export const drafts = new WeakMap<object, Draft>()

export function draftOf(base: Json, onChange?: () => void): Json {
  if (typeof base !== 'object' || base === null) return base
  const draft = { base, copy: (Array.isArray(base) ? [...base] : { ...base }) as Parts, isChanged: false }
  const change = (): true => {
    if (!draft.isChanged) onChange?.()
    draft.isChanged = true
    return true
  }
  const proxy = new Proxy(draft.copy, {
    get(copy, key) {
      const part = copy[key]
      if (typeof part === 'object' && Object.hasOwn(copy, key) && part === (base as Parts)[key])
        copy[key] = draftOf(part as Json, change)
      return copy[key]
    },
    // An assignment comes here too.
    defineProperty: (copy, key, property) => change() && Reflect.defineProperty(copy, key, property),
    deleteProperty: (copy, key) => change() && delete copy[key],
  })
  drafts.set(proxy, draft)
  return proxy as Json
}
