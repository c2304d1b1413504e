// A reducer may change the state that it is given. A draft lets it, by copying only the parts that it reaches.
import type { Json } from '../../protocol/json.js'

type Parts = Record<string | symbol, unknown>

export interface Draft {
  readonly base: Json
  /** One level deep. The parts that were read are drafts in their turn. */
  readonly copy: Parts
  /** The keys in which the copy may differ from the base. */
  readonly touched: Set<string | symbol>
  /** Whether it, or any draft below it, was written to. */
  isChanged: boolean
}

export const drafts = new WeakMap<object, Draft>()

export function draftOf(base: Json, onChange?: () => void): Json {
  if (typeof base !== 'object' || base === null) return base
  const copy = (Array.isArray(base) ? [...base] : { ...base }) as Parts
  const draft: Draft = { base, copy, touched: new Set(), isChanged: false }
  const change = (key: string | symbol): true => {
    draft.touched.add(key)
    if (!draft.isChanged) onChange?.()
    draft.isChanged = true
    return true
  }
  const proxy = new Proxy(copy, {
    get(_, key) {
      const part = copy[key]
      if (typeof part === 'object' && Object.hasOwn(copy, key) && part === (base as Parts)[key]) {
        draft.touched.add(key)
        copy[key] = draftOf(part as Json, () => change(key))
      }
      return copy[key]
    },
    // An assignment comes here too.
    defineProperty: (_, key, property) => change(key) && Reflect.defineProperty(copy, key, property),
    deleteProperty: (_, key) => change(key) && delete copy[key],
  })
  drafts.set(proxy, draft)
  return proxy as Json
}
