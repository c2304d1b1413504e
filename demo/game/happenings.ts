import type { Room, Vec3 } from 'reckon-mesh'

export const FLASH_MS = 600
const NEWS_MS = 5000

export interface Flash {
  readonly kind: 'hit' | 'pickup' | 'strike'
  readonly position: Vec3
  /** Room time. */
  readonly atMs: number
}

/** What the game has to show for a moment: flashes in the scene, and a line of news. */
export class Happenings {
  readonly flashes = new Set<Flash>()
  private lastNews = { text: '', atMs: 0 }

  constructor(private readonly room: Room) {}

  get news(): string {
    return this.room.now() - this.lastNews.atMs < NEWS_MS ? this.lastNews.text : ''
  }

  announce(text: string): void {
    this.lastNews = { text, atMs: this.room.now() }
  }

  flash(kind: Flash['kind'], position: Vec3): Flash {
    const flash = { kind, position: { ...position }, atMs: this.room.now() }
    this.flashes.add(flash)
    return flash
  }

  step(): void {
    for (const flash of this.flashes) {
      if (this.room.now() - flash.atMs > FLASH_MS) this.flashes.delete(flash)
    }
  }
}
