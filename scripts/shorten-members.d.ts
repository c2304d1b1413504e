export function applyEdits(code: string, edits: { start: number; end: number; text: string }[]): string
export const PRIVATE_MARK: string
