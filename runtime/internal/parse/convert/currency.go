package convert

import (
	"strings"
	"unicode"
)

// currencyCodes are the current and historic ISO 4217 codes that golang.org/x/text/currency recognizes.
// Importing that package would add its number formatting tables to every crawler.
const currencyCodes = " " +
	"ADP AED AFA AFN ALK ALL AMD ANG AOA AOK AON AOR ARA ARL ARM ARP ARS ATS AUD AWG AZM AZN BAD BAM BAN BBD " +
	"BDT BEC BEF BEL BGL BGM BGN BGO BHD BIF BMD BND BOB BOL BOP BOV BRB BRC BRE BRL BRN BRR BRZ BSD BTN BUK " +
	"BWP BYB BYN BYR BZD CAD CDF CHE CHF CHW CLE CLF CLP CNH CNX CNY COP COU CRC CSD CSK CUC CUP CVE CYP CZK " +
	"DDM DEM DJF DKK DOP DZD ECS ECV EEK EGP ERN ESA ESB ESP ETB EUR FIM FJD FKP FRF GBP GEK GEL GHC GHS GIP " +
	"GMD GNF GNS GQE GRD GTQ GWE GWP GYD HKD HNL HRD HRK HTG HUF IDR IEP ILP ILR ILS INR IQD IRR ISJ ISK ITL " +
	"JMD JOD JPY KES KGS KHR KMF KPW KRH KRO KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LTT LUC LUF LUL LVL LVR " +
	"LYD MAD MAF MCF MDC MDL MGA MGF MKD MKN MLF MMK MNT MOP MRO MTL MTP MUR MVP MVR MWK MXN MXP MXV MYR MZE " +
	"MZM MZN NAD NGN NIC NIO NLG NOK NPR NZD OMR PAB PEI PEN PES PGK PHP PKR PLN PLZ PTE PYG QAR RHD ROL RON " +
	"RSD RUB RUR RWF SAR SBD SCR SDD SDG SDP SEK SGD SHP SIT SKK SLL SOS SRD SRG SSP STD STN SUR SVC SYP SZL " +
	"THB TJR TJS TMM TMT TND TOP TPE TRL TRY TTD TWD TZS UAH UAK UGS UGX USD USN USS UYI UYP UYU UZS VEB VEF " +
	"VND VNN VUV WST XAF XAG XAU XBA XBB XBC XBD XCD XDR XEU XFO XFU XOF XPD XPF XPT XRE XSU XTS XUA XXX YDD " +
	"YER YUD YUM YUN YUR ZAL ZAR ZMK ZMW ZRN ZRZ ZWD ZWL ZWR "

// trimCurrency removes spaces, and one currency such as €, US$, CHF or "Rs.", from the start of text.
func trimCurrency(text string) string {
	text = strings.TrimSpace(text)
	word := leadingWord(text)
	if rest := text[len(word):]; isCurrencyWord(word) || len(word) <= 3 && startsWith(rest, unicode.Sc) {
		return strings.TrimLeftFunc(rest, func(r rune) bool { return r == '.' || r == ' ' || unicode.Is(unicode.Sc, r) })
	}
	return text
}

func isCurrencyWord(word string) bool {
	return isWordIn(word, currencyCodes) ||
		isWordIn(strings.ToLower(word), " kr zł kč ft lei лв руб грн rs rp rm r fr sfr tl din kn dh ksh rmb 円 元 원 ")
}
