export function shorten(code: string, names: Map<string, string>): string
