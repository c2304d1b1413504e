const MAX_UNFINISHED = 64
const MAX_FRAGMENTS = 128

interface Unfinished {
  readonly fragments: Map<number, Uint8Array>
  length: number | undefined
}

/** Puts IP fragments together. DIS allows bundles of 8 KiB, which Ethernet carries in six. */
export class Reassembly {
  private readonly unfinished = new Map<string, Unfinished>()

  /** Returns the whole datagram once this fragment completes it. */
  add(key: string, offset: number, bytes: Uint8Array, more: boolean): Uint8Array | undefined {
    const datagram = this.unfinished.get(key) ?? { fragments: new Map(), length: undefined }
    this.unfinished.set(key, datagram)
    const [oldest = key] = this.unfinished.keys()
    if (this.unfinished.size > MAX_UNFINISHED) this.unfinished.delete(oldest)

    if (datagram.fragments.size < MAX_FRAGMENTS) datagram.fragments.set(offset, bytes.slice())
    if (!more) datagram.length = offset + bytes.length
    const whole = join(datagram)
    if (whole) this.unfinished.delete(key)
    return whole
  }
}

function join({ fragments, length }: Unfinished): Uint8Array | undefined {
  if (length === undefined) return undefined
  const whole = new Uint8Array(length)
  for (let offset = 0; offset < length; ) {
    const fragment = fragments.get(offset)
    if (!fragment?.length) return undefined
    whole.set(fragment.subarray(0, length - offset), offset)
    offset += fragment.length
  }
  return whole
}
