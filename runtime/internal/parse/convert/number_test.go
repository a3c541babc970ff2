package convert

import (
	"strings"
	"testing"
)

func TestDecimal(t *testing.T) {
	assertTable(t, (*Parser).ParseDecimal, `
		CHF 3'480.50 => 3480.5
		CHF 3’480.– => 3480
		CHF-5.00 => -5
		-$14.00 => -14
		$-14.00 => -14
		-US$ 14 => -14
		-Rs. 14 => -14
		- 14,00 € => -14
		Discount: - €5 => -5
		−3.5 °C => -3.5
		–7 => -7
		14.00- => -14
		14,00-€ => -14
		+4 => 4
		In stock - 5 left => 5
		COVID-19 => 19
		5-star => 5
		,65 € => 0.65
		$.99 => 0.99
		Rs.5 => 5
		Rs. 1,23,456.78 => 123456.78
		12,- => 12
		1.299,- kr => 1299
		1.234,56 € => 1234.56
		1.234.567 => 1234567
		1 299 kr => 1299
		£4,120.500 => 4120.5
		£2.475 => 2.475
		1,299 => 1299
		0,299 => 0.299
		1234,567 => 1234.567
		12,5 => 12.5
		It costs 12. => 12
		007 => 7
		１２，３４５円 => 12345
		١٬٢٣٤٫٥ => 1234.5
		१२३ => 123
		85 m² => 85
		85 m2 => 85
		€/m2 12 => 12
		1.5m => 1.5
		5 km => 5
		5 Kč => 5
		5千克 => 5
		12% => 12
		1.5e3 => 1500
		12345678901234567890.123456789 => 12345678901234567890.123456789
		locale=de | 1.299 € => 1299
		locale=de | 1,299 => 1.299
		locale=de | 12.50 => 12.5
		locale=de-CH | 1.299 => 1.299
		locale=es-MX | 1,299 => 1299
		locale=pt_BR.UTF-8 | R$ 1.299 => 1299
		locale=en lang=de | 1.299 => 1.299
		lang=ja | 1,299 => 1299
		lang=nonsense | 1,299 => 1299
		lang=de | 5,00 € => 5
		lang=de | 1.299 € => error: "1.299 €" could be
		lang=fr-FR | 1,299 => error: locale: fr
		TOP-10 => 10
		$5 t-shirt => 5
		S/25.90 => 25.9
		#DIV/0! => error: slash
		–/5 => error: slash
		free => error: no number
		10 - 20 € => error: more than one
		10-20 => error: more than one
		12 34 => error: more than one
		1/2 => error: more than one
		12- => error: dash
		1.2k => error: scale
		$5m => error: scale
		3M => error: scale
		1.2m views => error: scale
		2 million => error: scale
		1,5 Mio. € => error: scale
		3万円 => error: scale
		₹5 lakh => error: scale
		1.2.3 => error: grouped
		1,23.4 => error: grouped
		1.234,567.8 => error: grouped
		5'11 => error: grouped
		1½ => error: fraction sign
		$19⁹⁹ => error: raised
		1e999999999 => error: limit`+"\n1\u202f234\u00a0567,8\u00a0€ => 1234567.8\n\u200f-\u200e5 => -5")
}

func TestIntAndFloat(t *testing.T) {
	assertTable(t, (*Parser).ParseInt, `
		40 seats => 40
		12.00 => 12
		-9223372036854775808 => -9223372036854775808
		9223372036854775808 => error: too large
		$12.50 => error: "$12.50" is not a whole number`)
	assertTable(t, (*Parser).ParseFloat,
		"1,5 => 1.5\n1e400 => error: too large\n"+strings.Repeat("9", 2000)+" => error: limit")
}

func TestSize(t *testing.T) {
	assertTable(t, (*Parser).ParseSize, `
		1.4 GB => 1400000000
		Size: 1,5 Mo => 1500000
		2KiB => 2048
		1.1 KiB => 1126
		3.2M => 3200000
		5 МБ => 5000000
		1,024 bytes => 1024
		2 megabytes => 2000000
		512 => 512
		1.5 B => error: whole
		-1 kB => error: not a size
		10 Mbit => error: not a size
		5 kg => error: not a size
		99 EB => error: too large`)
}

func TestBool(t *testing.T) {
	assertTable(t, (*Parser).ParseBool, `
		Yes => true
		FALSE => false
		0 => false
		✓ => true
		Nein. => false
		https://schema.org/True => true
		yes y => error: not true or false
		In stock => error: expression`)
}

func TestDuration(t *testing.T) {
	assertTable(t, (*Parser).ParseDuration, `
		1h30m => 1h30m0s
		-1.5h => -1h30m0s
		250ms => 250ms
		0 => 0s
		2 days, 3 hours => 51h0m0s
		PT1H30M => 1h30m0s
		P0Y0M1DT2M => 24h2m0s
		1:30:05 => 1h30m5s
		P1M => error: not a duration
		1:30 => error: not a duration
		90 => error: not a duration
		999999w => error: 292 years`)
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-$1,234.50", "1 299,- kr", "١٬٢٣٤٫٥", "85 m2", "1.4 GB", "P1DT2H", "- .5e-3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var p Parser
		_, _ = p.ParseSize(text)
		_, _ = p.ParseDuration(text)
		if d, err := p.ParseDecimal(text); err == nil && len(d.String()) < MaxDigits {
			if again, err := p.ParseDecimal(d.String()); err != nil || !again.Equal(d) {
				t.Errorf("%q is %v, which reads back as %v, %v", text, d, again, err)
			}
		}
	})
}
