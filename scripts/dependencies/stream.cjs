/** A Node stream that has already ended, which leaves an event emitter. */
exports.Duplex = class {
  _readableState = { ended: true }
  _writableState = { finished: true }
  listeners = {}

  on(name, listener, once = false) {
    this.listeners[name] = [...(this.listeners[name] ?? []), { listener, once }]
  }

  once(name, listener) {
    this.on(name, listener, true)
  }

  removeListener(name, listener) {
    this.listeners[name] = this.listeners[name]?.filter((entry) => entry.listener !== listener)
  }

  emit(name, ...values) {
    for (const { listener, once } of this.listeners[name] ?? []) {
      if (once) this.removeListener(name, listener)
      listener(...values)
    }
  }
}
