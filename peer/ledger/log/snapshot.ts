import type { Entry, Snapshot } from '../../../protocol/ledger.js'
import type { ReplicationHost } from './host.js'

/** The final state, with those of the recent transactions that its receiver should still run. */
export function takeSnapshot(
  host: ReplicationHost,
  isMissed: (entry: Entry, index: number) => boolean,
): Snapshot {
  const { log } = host
  const missed: [number, Entry][] = []
  for (let index = log.base + 1; index <= log.final; index++) {
    const entry = log.at(index)
    if (entry?.operation.op === 'transact' && !entry.refusal && isMissed(entry, index)) {
      missed.push([index, entry])
    }
  }
  return { index: log.final, epochStarts: log.epochStarts, tables: host.saveTables(), missed }
}
