package importer

import (
	"bytes"
	"fmt"
	"hash/crc32"
)

const sealStart = "\n# Another import replaces this file only while it is unedited. Checksum: "

func sealed(text []byte) []byte {
	return fmt.Appendf(bytes.Clone(text), "%s%08x\n", sealStart, crc32.ChecksumIEEE(text))
}

// Unedited reports whether a file is as an import wrote it, so that replacing it loses nobody's work.
func Unedited(file []byte) bool {
	text, _, _ := bytes.Cut(file, []byte(sealStart))
	return bytes.Equal(sealed(text), file)
}
