// The PDUs of one packet, each after its entity's slot. Slots rise, so only the gaps between them are written.
import type { BitReader, BitWriter } from './bits.js'
import { hasMorePdus } from './packet.js'
import { createPduContext, type Pdu, readPdu, writePdu } from './pdu.js'

/** A key state may be followed by later PDUs of the same entity. */
function slotAfter(slot: number, pdu: Pdu): number {
  return pdu.key ? slot : slot + 1
}

export class PduBatchWriter {
  private readonly context = createPduContext()
  private nextSlot = 0

  constructor(
    private readonly writer: BitWriter,
    private readonly packetTimeMs: number,
  ) {}

  add(slot: number, pdu: Pdu): void {
    this.writer.count(slot - this.nextSlot)
    writePdu(this.writer, pdu, this.packetTimeMs, this.context)
    this.nextSlot = slotAfter(slot, pdu)
  }
}

/** Reads to the end of the packet. Throws `MalformedError`. */
export function readPduBatch(reader: BitReader, packetTimeMs: number): { slot: number; pdu: Pdu }[] {
  const batch: { slot: number; pdu: Pdu }[] = []
  const context = createPduContext()
  let nextSlot = 0
  while (hasMorePdus(reader)) {
    const slot = nextSlot + reader.count()
    const pdu = readPdu(reader, packetTimeMs, context)
    batch.push({ slot, pdu })
    nextSlot = slotAfter(slot, pdu)
  }
  return batch
}
