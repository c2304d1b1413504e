/** A map of limited size. The key that was set longest ago makes way for a new one. */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly maxSize: number) {
    super()
  }

  override set(key: Key, value: Value): this {
    this.delete(key)
    super.set(key, value)
    if (this.size > this.maxSize) this.delete(this.keys().next().value as Key)
    return this
  }
}
