// How the protocol grows without breaking: whatever is added to a packet or a PDU goes in a numbered section that
// says how long it is, so a reader that does not know the number steps over it.
import type { BitReader, BitWriter } from './bits.js'

const LENGTH_ORDER = 6
/** For any section that fits a packet. */
export const MAX_SECTION_HEADER_BITS = 32

export interface Section<Bits> {
  type: number
  bits: Bits
}

export function writeSections(writer: BitWriter, sections: readonly Section<BitWriter>[]): void {
  for (const { type, bits } of sections) {
    writer.flag(true)
    writer.count(type)
    writer.count(bits.bitCount, LENGTH_ORDER)
    writer.append(bits)
  }
  writer.flag(false)
}

/** A known section may be longer than its reader expects, so it can grow at its end too. */
export function readSections(reader: BitReader): Section<BitReader>[] {
  const sections: Section<BitReader>[] = []
  while (reader.flag())
    sections.push({ type: reader.count(), bits: reader.slice(reader.count(LENGTH_ORDER)) })
  return sections
}
