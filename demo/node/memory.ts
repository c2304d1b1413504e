// What a tab keeps through a reload. While other players stay, the room keeps the craft and the scores as well,
// and its word counts. This is for the name, and for a tab that was alone.
import { playerKeyOfTab } from 'reckon-mesh'
import * as z from 'zod/mini'

const memorySchema = z.object({
  /** A duplicated tab has a copy of the storage, and is another player. */
  playerKey: z.string(),
  name: z.string(),
  position: z.object({ x: z.number(), y: z.number(), z: z.number() }),
  fields: z.record(z.string(), z.number()),
  scores: z.array(z.object({ playerId: z.string(), points: z.number() })),
})
export type Memory = Omit<z.infer<typeof memorySchema>, 'playerKey'>

export function recall(roomName: string): Memory | undefined {
  try {
    const memory = memorySchema.parse(JSON.parse(sessionStorage.getItem(`arena:${roomName}`) ?? ''))
    return memory.playerKey === playerKeyOfTab() ? memory : undefined
  } catch {
    return undefined
  }
}

export function remember(roomName: string, memory: Memory): void {
  sessionStorage.setItem(`arena:${roomName}`, JSON.stringify({ ...memory, playerKey: playerKeyOfTab() }))
}
