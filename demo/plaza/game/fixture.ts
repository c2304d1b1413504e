import type { AnimationOptions, Room, Vec3, WorldObject } from 'reckon-mesh'
import { inBackground } from '../../game/background.js'

/** A world object of the plaza. Nobody owns it, and every node animates it alike from one transaction. */
export class Fixture {
  /** How long it has stood still. */
  protected restedS = 0
  private isAsking = false

  constructor(
    private readonly room: Room,
    private readonly key: string,
    readonly home: Vec3,
  ) {}

  /** Undefined until the ledger has it. */
  get object(): WorldObject | undefined {
    return this.room.objects.get(this.key)
  }

  get isMoving(): boolean {
    return (this.object?.animation?.progress ?? 1) < 1
  }

  /** False while it moves, or while this node waits for it to. */
  get isReady(): boolean {
    return this.object !== undefined && !this.isMoving && !this.isAsking
  }

  /** The keeper is the one node that does what no player asked for. */
  step(dtS: number, isKeeper: boolean): void {
    this.restedS = this.isMoving ? 0 : this.restedS + dtS
    if (isKeeper && !this.object && !this.isAsking)
      this.ask(this.room.addObject(this.key, { position: this.home }))
  }

  protected animate(animation: AnimationOptions): void {
    if (this.isReady) this.ask(this.room.animateObject(this.key, animation))
  }

  private ask(request: Promise<boolean>): void {
    this.isAsking = true
    inBackground(
      request.finally(() => {
        this.isAsking = false
      }),
    )
  }
}
