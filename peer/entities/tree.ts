import { MAX_ATTACHMENT_DEPTH, MAX_PINNED_PARENTS } from '../../protocol/limits.js'
import { invalid } from '../api/check.js'
import type { Parent } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import { Deadlines } from '../deadlines.js'
import { type Frame, OBJECT_PREFIX } from './attachment.js'
import type { EntityTree } from './context.js'
import { EntityRecord, type EntitySet } from './entity.js'

/** How long an owner waits for a parent that it does not hold, before it detaches the child. */
const AWAIT_PARENT_MS = 8000

/**
 * Who is attached to what, on this node. An entity only names its parent. Whenever either comes, goes or changes,
 * `review` works out whether the child can follow it, whether the child is shown, and what its owner must do.
 */
export class Tree implements EntityTree {
  /** Every attached entity, and the parent's id under which `children` has it. */
  readonly attached = new Map<EntityRecord, string>()
  private readonly children = new Map<string, Set<EntityRecord>>()
  private readonly awaiting = new Deadlines<EntityRecord>()
  private readonly waitsUntilMs = new WeakMap<object, number>()
  private pins: readonly string[] = []
  private hasChanged = false

  constructor(private readonly set: EntitySet) {}

  find(id: string): Frame | undefined {
    return id.startsWith(OBJECT_PREFIX) ? this.set.context.world().frameOf(id.slice(1)) : this.set.all.get(id)
  }

  /** The id by which a child may name a parent that the user passed. Throws if it may not. */
  check(child: EntityRecord | undefined, parent: Parent): string {
    const given = parent as { id?: unknown; key?: unknown } | null | undefined
    const id = typeof given?.key === 'string' ? OBJECT_PREFIX + given.key : given?.id
    if (typeof id !== 'string') throw invalid('parent', 'an entity or a world object', parent)
    if (this.find(id)?.handle !== parent)
      throw new ReckonError(
        'invalid-argument',
        `the parent ${id} is from another room, or is no longer in this one`,
      )
    const chain = this.chainFrom(id)
    if (child && chain.includes(child.id))
      throw new ReckonError(
        'invalid-argument',
        `attaching ${child.id} to ${id} would make a cycle; detach first`,
      )
    const depth = chain.length + (child ? this.heightOf(child.id, MAX_ATTACHMENT_DEPTH) : 0)
    if (depth <= MAX_ATTACHMENT_DEPTH) return id
    throw new ReckonError(
      'limit-exceeded',
      `attachments can go ${MAX_ATTACHMENT_DEPTH} deep, and this would be ${depth}`,
    )
  }

  /** To be called when an entity was listed anew or removed. */
  entityChanged(entity: EntityRecord, isGone = false): void {
    const isHeld = this.set.all.get(entity.id) === entity
    const [before, parentId] = [this.attached.get(entity), isHeld ? entity.attachment?.parentId : undefined]
    if (before !== undefined && before !== parentId) {
      this.attached.delete(entity)
      this.children.get(before)?.delete(entity)
      if (this.children.get(before)?.size === 0) this.children.delete(before)
    }
    if (parentId !== undefined) {
      this.attached.set(entity, parentId)
      this.children.set(parentId, (this.children.get(parentId) ?? new Set()).add(entity))
    }
    this.hasChanged ||= before !== undefined
    if (!isHeld) entity.attachment?.letGo()
    if (!isHeld) entity.shownParent = undefined
    this.parentChanged(entity.id, isGone, isHeld && (before ?? parentId) !== undefined ? entity : undefined)
  }

  /** `isGone` if it despawned or was removed, and did not just leave the radius. */
  parentChanged(id: string, isGone: boolean, itself?: EntityRecord): void {
    const children = this.children.get(id)
    if (!children && !itself) return
    for (const { attachment } of isGone ? (children ?? []) : []) if (attachment) attachment.isBroken = true
    const affected = new Set([...(itself ? [itself] : []), ...(children ?? [])])
    for (const entity of affected) for (const child of this.children.get(entity.id) ?? []) affected.add(child)
    this.review(affected)
  }

  /** Whether a replica must wait unseen, for want of its parent. */
  hides({ attachment, present, owned }: EntityRecord): boolean {
    if (!attachment || owned) return false
    const { parent } = attachment
    if (!parent) return !(attachment.isBroken && attachment.frame())
    // What is on screen stays there while the spawn of a parent that is drawn in the past is still to come.
    return parent instanceof EntityRecord && !parent.present && (parent.wasReplica || !present)
  }

  pinned(): readonly string[] {
    if (!this.hasChanged) return this.pins
    this.hasChanged = false
    const ids = [...this.attached].flatMap(([child, parentId]) =>
      child.owned ? this.chainFrom(parentId) : [],
    )
    const pins = [...new Set(ids)]
      .filter((id) => !id.startsWith(OBJECT_PREFIX) && !this.set.all.get(id)?.owned)
      .slice(0, MAX_PINNED_PARENTS)
    if (pins.join() !== this.pins.join()) this.pins = pins
    return this.pins
  }

  carriesPersistent(id: string, depth = MAX_ATTACHMENT_DEPTH): boolean {
    for (const child of (depth > 0 && this.children.get(id)) || [])
      if (child.persistent || this.carriesPersistent(child.id, depth - 1)) return true
    return false
  }

  poll(localMs: number): number {
    for (const child of this.awaiting.takeDue(localMs)) if (this.attached.has(child)) this.review([child])
    return this.awaiting.nextMs
  }

  /** Links are cut before any is made, so that no pose is ever worked out round a cycle. */
  private review(entities: Iterable<EntityRecord>): void {
    this.hasChanged = true
    const links = [...entities].map((child) => {
      const { attachment } = child
      const parent = attachment && this.find(attachment.parentId)
      if (!attachment || (parent && !this.mustBreak(child))) return { attachment, parent }
      attachment.letGo(attachment.parent ?? parent)
      attachment.isBroken ||= parent !== undefined
      return {}
    })
    for (const { attachment, parent } of links)
      if (attachment) Object.assign(attachment, { parent, isBroken: false })
    for (const child of entities) this.follow(child)
  }

  private follow(child: EntityRecord): void {
    const { attachment, owned } = child
    const { events, mesh } = this.set.context
    if (child.shownParent !== attachment?.parent) {
      child.shownParent = attachment?.parent
      if (child.present && !this.hides(child)) events.emit('parent', child.handle)
    }
    if (this.hides(child)) this.set.hide(child, 'enter')
    // One that lost its owner while it waited unseen would only appear in order to vanish.
    else if (child.awaitedEvent && this.set.isVouchedFor(child)) this.set.show(child, child.awaitedEvent)
    if (!owned || !attachment) return
    if (attachment.parent) {
      this.waitsUntilMs.delete(attachment)
      return
    }
    const untilMs = this.waitsUntilMs.get(attachment) ?? mesh.localNow() + AWAIT_PARENT_MS
    this.waitsUntilMs.set(attachment, untilMs)
    if (attachment.isBroken || untilMs <= mesh.localNow()) child.reparent(undefined)
    else this.awaiting.set(child, untilMs)
    mesh.wake()
  }

  /** Nodes that attach at the same moment can make a cycle, or too long a chain. All break it at the same place. */
  private mustBreak({ id, attachment }: EntityRecord): boolean {
    const chain = this.chainFrom(attachment?.parentId)
    return chain.length > MAX_ATTACHMENT_DEPTH || (chain.includes(id) && chain.every((other) => id <= other))
  }

  /** An id and those above it, as far as they are known and do not repeat, and one further than is allowed. */
  private chainFrom(first: string | undefined): string[] {
    const chain: string[] = []
    for (
      let id = first;
      id !== undefined && !chain.includes(id);
      id = this.set.all.get(id)?.attachment?.parentId
    )
      if (chain.push(id) > MAX_ATTACHMENT_DEPTH) break
    return chain
  }

  private heightOf(id: string, most: number): number {
    let height = 0
    for (const child of (most > 0 && this.children.get(id)) || [])
      height = Math.max(height, 1 + this.heightOf(child.id, most - 1))
    return height
  }
}
