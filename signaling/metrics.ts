import { Counter, Gauge, Registry } from 'prom-client'

/** One server's figures. No label holds anything that a client chose. */
export class Metrics {
  readonly registry = new Registry()
  readonly sockets = this.gauge('reckon_sockets', 'Open signaling sockets')
  readonly nodes = this.gauge('reckon_nodes', 'Sockets that have joined a room')
  readonly rooms = this.gauge('reckon_rooms', 'Rooms, on all servers that share a Redis')
  readonly joins = this.counter('reckon_joins_total', 'Joins and rejoins admitted')
  readonly messages = this.counter('reckon_messages_total', 'Well-formed messages received', 'type')
  readonly relayedBytes = this.counter('reckon_relayed_bytes_total', 'Payload bytes relayed between nodes')
  readonly refusals = this.counter('reckon_refusals_total', 'Sockets turned away', 'code')
  readonly dropped = this.counter('reckon_dropped_messages_total', 'Messages dropped', 'code')
  private readonly memory = this.gauge('process_resident_memory_bytes', 'Resident memory')
  private readonly cpu = this.counter('process_cpu_seconds_total', 'User and system CPU time')

  /** In Prometheus's text format. */
  render(roomCount: number): Promise<string> {
    const { user, system } = process.cpuUsage()
    this.cpu.reset()
    this.cpu.inc((user + system) / 1e6)
    this.memory.set(process.memoryUsage.rss())
    this.rooms.set(roomCount)
    return this.registry.metrics()
  }

  private gauge(name: string, help: string): Gauge {
    return new Gauge({ name, help, registers: [this.registry] })
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] })
  }
}
