package archive

import (
	"bytes"
	"compress/gzip"
	"slices"
	"testing"
)

func valuesIn(file []byte) (values [][]byte, err error) {
	_, entries, err := Read(bytes.NewReader(file), Backup)
	if err != nil {
		return nil, err
	}
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		values = append(values, entry.Value)
	}
	return values, nil
}

func FuzzADamagedArchiveIsRefusedOrHoldsWhatWasWritten(f *testing.F) {
	f.Add([]byte("one two"), uint(0), byte(0))
	f.Add([]byte("one\ntwo \xff"), uint(40), byte(1))
	f.Add([]byte{}, uint(9), byte(0x80))
	f.Fuzz(func(t *testing.T, content []byte, at uint, flip byte) {
		values := bytes.Fields(content)
		var written bytes.Buffer
		if err := Write(&written, Header{Kind: Backup, Entries: len(values)}, func(i int) (Entry, error) { return Entry{Value: values[i]}, nil }); err != nil {
			t.Fatal(err)
		}
		file := written.Bytes()
		at %= uint(len(file))
		if _, err := valuesIn(file[:at]); err == nil {
			t.Errorf("the first %d of %d bytes pass for the whole", at, len(file))
		}
		file[at] ^= flip
		if got, err := valuesIn(file); err == nil && !slices.EqualFunc(got, values, bytes.Equal) || err != nil && flip == 0 {
			t.Errorf("with byte %d changed by %#x it holds %q, %v", at, flip, got, err)
		}
	})
}

func FuzzAnyTextThatIsVerifiedHasTheEntriesThatItsHeaderCounts(f *testing.F) {
	const header = `{"atoll": "backup of a hub", "entries": 1}` + "\n"
	for _, seed := range []string{header + `{"key": "a", "value": "YQ=="}`, header, header + "{}\n{}", header + `{"value": 1}`, "null"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var file bytes.Buffer
		compressed, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
		_, _ = compressed.Write(text)
		_ = compressed.Close()
		values, readErr := valuesIn(file.Bytes())
		if header, err := Verify(&file, Backup); (err == nil) != (readErr == nil) || err == nil && header.Entries != len(values) {
			t.Errorf("it is verified as %+v, %v, and read as %q, %v", header, err, values, readErr)
		}
	})
}
