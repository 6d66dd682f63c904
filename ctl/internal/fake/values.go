// SPDX-License-Identifier: GPL-2.0

package fake

import (
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/syntax"
)

// ParseListen reads "key=value key=value" over a listen that drops nvme.
func ParseListen(settings string) (ibcm.Listen, error) {
	values := syntax.Values{}
	for field := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(field, "=")
		values[key] = append(values[key], strings.Split(value, ",")...)
	}
	for key, value := range map[string]string{"name": "n", "service": "nvme", "action": "drop"} {
		if values[key] == nil {
			values[key] = []string{value}
		}
	}
	return syntax.ParseListen(values, nil)
}
