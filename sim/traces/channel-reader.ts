import type { Channels } from '../../peer/api/entity.js'
import type { TraceChannel } from './trace.js'

/** Changes of a number that are further apart than this are separate events, with no motion between them. */
const LONGEST_STEP_S = 0.1

/** Reads an entity's channels at rising times. */
export class ChannelReader {
  private readonly indices: number[]

  constructor(private readonly channels: readonly TraceChannel[]) {
    this.indices = channels.map(() => -1)
  }

  /** Those that have been set by this long after the entity's first sample. */
  valuesAt(afterS: number): Channels {
    const values: Record<string, Channels[string]> = {}
    for (const [at, channel] of this.channels.entries()) {
      let index = this.indices[at] ?? -1
      while ((channel.afterS[index + 1] ?? Infinity) <= afterS) index += 1
      this.indices[at] = index
      const [from, to] = [channel.values[index], channel.values[index + 1]]
      if (from === undefined) continue
      const [fromS = 0, toS = Infinity] = channel.afterS.slice(index, index + 2)
      const isMoving = typeof from === 'number' && typeof to === 'number' && toS - fromS <= LONGEST_STEP_S
      values[channel.name] = isMoving ? from + ((to - from) * (afterS - fromS)) / (toS - fromS) : from
    }
    return values
  }
}
