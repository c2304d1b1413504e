// A leaver's links close at once and resend nothing, so what must not be lost goes with its goodbye to the server.
import { decodeLastWords, type LastWords } from '../../protocol/entity-messages.js'
import { MAX_ENTITY_ID_LENGTH } from '../../protocol/limits.js'
import { MAX_LAST_WORDS_LENGTH, type NodeId } from '../../protocol/signaling.js'

/** Takes as much as fits from the front of each list, the weightiest list first. Undefined if there is nothing to say. */
export function writeLastWords(
  leaverId: NodeId,
  { unrecorded, despawned, releases }: LastWords,
): string | undefined {
  let room = MAX_LAST_WORDS_LENGTH - JSON.stringify({ unrecorded: [], releases: [], despawned: [] }).length
  const fits = (item: unknown): boolean => {
    const length = JSON.stringify(item).length + 1
    if (length > room) return false
    room -= length
    return true
  }
  const shorten = (id: string): string => (id.startsWith(`${leaverId}.`) ? id.slice(leaverId.length) : id)
  const words = {
    unrecorded: unrecorded.map(shorten).filter(fits),
    releases: releases.filter(fits),
    despawned: despawned.map(shorten).filter(fits),
  }
  return Object.values(words).some(({ length }) => length > 0) ? JSON.stringify(words) : undefined
}

export function readLastWords(leaverId: NodeId, text: string): LastWords {
  const { unrecorded, despawned, releases } = decodeLastWords(text)
  const lengthen = (id: string): string => (id.startsWith('.') ? leaverId + id : id)
  const expand = (ids: string[]): string[] =>
    ids.map(lengthen).filter(({ length }) => length <= MAX_ENTITY_ID_LENGTH)
  return { unrecorded: expand(unrecorded), despawned: expand(despawned), releases }
}
